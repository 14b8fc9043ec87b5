package javaregex

import (
	"strings"
	"unicode"
)

// shorthand returns the set of \d, \s, \w, \h or \v.
func shorthand(letter rune, f flags) runeSet {
	switch wide := f&unicodeClasses != 0; {
	case letter == 'h':
		return ranges('\t', '\t', ' ', ' ', 0xA0, 0xA0, 0x1680, 0x1680, 0x180E, 0x180E, 0x2000, 0x200A,
			0x202F, 0x202F, 0x205F, 0x205F, 0x3000, 0x3000)
	case letter == 'v':
		return ranges('\n', '\r', 0x85, 0x85, 0x2028, 0x2029)
	case letter == 'd' && wide:
		return binaryProperty("DIGIT")
	case letter == 's' && wide:
		return binaryProperty("SPACE")
	case wide:
		return binaryProperty("WORD")
	case letter == 'd':
		return posixClass("Digit")
	case letter == 's':
		return posixClass("Space")
	}
	return ranges('0', '9', 'A', 'Z', '_', '_', 'a', 'z')
}

// property returns the set of \p{name}, or nil if there is none.
func property(name string, f flags) runeSet {
	if key, value, found := strings.Cut(name, "="); found {
		switch strings.ToLower(key) {
		case "sc", "script":
			return script(value)
		case "blk", "block":
			return block(value)
		case "gc", "general_category":
			return category(value, f)
		}
		return nil
	}
	if rest, found := strings.CutPrefix(name, "In"); found {
		return block(rest)
	}
	rest, is := strings.CutPrefix(name, "Is")
	if is || f&unicodeClasses != 0 {
		if set := binaryProperty(strings.ToUpper(strings.ReplaceAll(rest, "_", ""))); set != nil {
			return set.folded(f | unicodeCase)
		}
	}
	if set := category(rest, f); set != nil || !is {
		return set
	}
	return script(rest)
}

func category(name string, f flags) runeSet {
	if f&ignoreCase != 0 && (name == "Lu" || name == "Ll" || name == "Lt") {
		name = "LC"
	}
	if table := unicode.Categories[name]; table != nil {
		return fromTables(table)
	}
	switch name {
	case "LD", "javaLetterOrDigit":
		return fromTables(unicode.L, unicode.Nd)
	case "L1":
		return ranges(0, 0xFF)
	case "all":
		return ranges(0, unicode.MaxRune)
	case "javaLowerCase", "javaUpperCase", "javaTitleCase", "javaAlphabetic", "javaIdeographic", "javaLetter", "javaDigit":
		return binaryProperty(strings.ToUpper(strings.TrimPrefix(name, "java"))).folded(f | unicodeCase)
	case "javaDefined":
		return binaryProperty("ASSIGNED")
	case "javaISOControl":
		return fromTables(unicode.Cc)
	case "javaSpaceChar":
		return fromTables(unicode.Z)
	case "javaWhitespace":
		noBreak := ranges(0xA0, 0xA0, 0x2007, 0x2007, 0x202F, 0x202F)
		return union(fromTables(unicode.Z).without(noBreak), ranges('\t', '\r', 0x1C, 0x1F))
	}
	return posixClass(name).folded(f &^ unicodeCase)
}

func posixClass(name string) runeSet {
	return ranges([]rune(map[string]string{
		"ASCII": "\x00\x7f", "Alnum": "09AZaz", "Alpha": "AZaz", "Blank": "\t\t  ", "Cntrl": "\x00\x1f\x7f\x7f",
		"Digit": "09", "Graph": "!~", "Lower": "az", "Print": " ~", "Punct": "!/:@[`{~", "Space": "\t\r  ",
		"Upper": "AZ", "XDigit": "09AFaf",
	}[name])...)
}

// binaryProperty takes a name in upper case without underscores.
func binaryProperty(name string) runeSet {
	switch name {
	case "ALPHABETIC", "ALPHA":
		return fromTables(unicode.L, unicode.Nl, unicode.Other_Alphabetic)
	case "ALNUM":
		return union(binaryProperty("ALPHA"), binaryProperty("DIGIT"))
	case "ASSIGNED":
		return fromTables(unicode.Cn).complement()
	case "BLANK":
		return union(fromTables(unicode.Zs), ranges('\t', '\t'))
	case "CONTROL", "CNTRL":
		return fromTables(unicode.Cc)
	case "DIGIT":
		return fromTables(unicode.Nd)
	case "GRAPH":
		return fromTables(unicode.Z, unicode.Cc, unicode.Cs, unicode.Cn).complement()
	case "HEXDIGIT", "XDIGIT":
		return fromTables(unicode.Nd, unicode.Hex_Digit)
	case "IDEOGRAPHIC":
		return fromTables(unicode.Ideographic)
	case "JOINCONTROL":
		return fromTables(unicode.Join_Control)
	case "LETTER":
		return fromTables(unicode.L)
	case "LOWERCASE", "LOWER":
		return fromTables(unicode.Ll, unicode.Other_Lowercase)
	case "NONCHARACTERCODEPOINT":
		return fromTables(unicode.Noncharacter_Code_Point)
	case "PRINT":
		return union(binaryProperty("GRAPH"), fromTables(unicode.Zs))
	case "PUNCTUATION", "PUNCT":
		return fromTables(unicode.P)
	case "TITLECASE":
		return fromTables(unicode.Lt)
	case "UPPERCASE", "UPPER":
		return fromTables(unicode.Lu, unicode.Other_Uppercase)
	case "WHITESPACE", "SPACE":
		return fromTables(unicode.White_Space)
	case "WORD":
		return union(binaryProperty("ALNUM"), fromTables(unicode.M, unicode.Pc, unicode.Join_Control))
	}
	return nil
}

func script(name string) runeSet {
	for known, table := range unicode.Scripts {
		if strings.EqualFold(known, name) {
			return fromTables(table)
		}
	}
	return nil
}

// block knows the Unicode blocks that cleaning text commonly calls for. Go's tables have none.
func block(name string) runeSet {
	r, found := map[string]runeRange{
		"BASICLATIN": {0, 0x7F}, "LATIN1SUPPLEMENT": {0x80, 0xFF}, "LATINEXTENDEDA": {0x100, 0x17F},
		"LATINEXTENDEDB": {0x180, 0x24F}, "COMBININGDIACRITICALMARKS": {0x300, 0x36F}, "GREEK": {0x370, 0x3FF},
		"CYRILLIC": {0x400, 0x4FF}, "ARMENIAN": {0x530, 0x58F}, "HEBREW": {0x590, 0x5FF}, "ARABIC": {0x600, 0x6FF},
		"DEVANAGARI": {0x900, 0x97F}, "BENGALI": {0x980, 0x9FF}, "TAMIL": {0xB80, 0xBFF}, "THAI": {0xE00, 0xE7F},
		"HANGULJAMO": {0x1100, 0x11FF}, "LATINEXTENDEDADDITIONAL": {0x1E00, 0x1EFF},
		"GENERALPUNCTUATION": {0x2000, 0x206F}, "CURRENCYSYMBOLS": {0x20A0, 0x20CF}, "ARROWS": {0x2190, 0x21FF},
		"MISCELLANEOUSSYMBOLS": {0x2600, 0x26FF}, "DINGBATS": {0x2700, 0x27BF},
		"CJKSYMBOLSANDPUNCTUATION": {0x3000, 0x303F}, "HIRAGANA": {0x3040, 0x309F}, "KATAKANA": {0x30A0, 0x30FF},
		"CJKUNIFIEDIDEOGRAPHSEXTENSIONA": {0x3400, 0x4DBF}, "CJKUNIFIEDIDEOGRAPHS": {0x4E00, 0x9FFF},
		"HANGULSYLLABLES": {0xAC00, 0xD7AF}, "PRIVATEUSEAREA": {0xE000, 0xF8FF},
		"CJKCOMPATIBILITYIDEOGRAPHS": {0xF900, 0xFAFF}, "HALFWIDTHANDFULLWIDTHFORMS": {0xFF00, 0xFFEF},
		"SPECIALS": {0xFFF0, 0xFFFF}, "MISCELLANEOUSSYMBOLSANDPICTOGRAPHS": {0x1F300, 0x1F5FF},
		"EMOTICONS": {0x1F600, 0x1F64F}, "TRANSPORTANDMAPSYMBOLS": {0x1F680, 0x1F6FF},
	}[strings.ToUpper(strings.NewReplacer("_", "", "-", "", " ", "").Replace(name))]
	if !found {
		return nil
	}
	return runeSet{r}
}
