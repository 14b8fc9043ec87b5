package parse

import (
	"iter"
	"strings"
	"unicode/utf8"
)

// A PieceKind is a class of text, as an editor colours it.
type PieceKind uint8

// The kinds of piece.
const (
	OtherPiece PieceKind = iota // one character of space, of a symbol, or of none of these
	WordPiece
	NamePiece // in backticks
	StringPiece
	NumberPiece
	CommentPiece
	VariablePiece
)

// Pieces cuts any text, however unfinished, into pieces that add up to it.
func Pieces(text string) iter.Seq2[PieceKind, string] {
	return func(yield func(PieceKind, string) bool) {
		for i := 0; i < len(text); {
			kind, size := pieceAt(text, i)
			if !yield(kind, text[i:i+size]) {
				return
			}
			i += size
		}
	}
}

func pieceAt(text string, i int) (kind PieceKind, size int) {
	rest := text[i:]
	switch end := commentEnd(text, i); {
	case end > i:
		return CommentPiece, end - i
	case strings.HasPrefix(rest, "/*"):
		return CommentPiece, len(rest)
	case rest[0] == '`':
		size, _ = quotedSize(rest)
		return NamePiece, size
	case isQuote(rest[0]):
		size, _ = quotedSize(rest)
		return StringPiece, size
	case wordSize(rest) > numberSize(rest):
		return WordPiece, wordSize(rest)
	case isDigit(rest[0]):
		return NumberPiece, numberSize(rest)
	case variableSize(rest) > 0:
		return VariablePiece, variableSize(rest)
	}
	_, size = utf8.DecodeRuneInString(rest)
	return OtherPiece, size
}
