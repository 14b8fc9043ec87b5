package ql

import (
	"math"
	"strconv"
	"time"

	"hq/internal/fault"
	"hq/ql/parse"
)

// literals returns the constants that stand for a statement's parameters in its syntax tree.
func literals(parameters []any) ([]parse.Literal, error) {
	constants := make([]parse.Literal, len(parameters))
	for i, parameter := range parameters {
		switch value := parameter.(type) {
		case nil:
		case bool:
			constants[i] = parse.Literal{Kind: parse.BooleanLiteral, Text: strconv.FormatBool(value)}
		case int:
			constants[i] = integerLiteral(int64(value))
		case int64:
			constants[i] = integerLiteral(value)
		case float64:
			constants[i] = doubleLiteral(value)
		case string:
			constants[i] = parse.Literal{Kind: parse.StringLiteral, Text: value}
		case []byte:
			if value != nil {
				constants[i] = parse.Literal{Kind: parse.BinaryLiteral, Text: string(value)}
			}
		case time.Time:
			constants[i] = parse.Literal{Kind: parse.TimestampLiteral, Text: value.UTC().Format("2006-01-02 15:04:05.999999999")}
		default:
			return nil, fault.Errorf(fault.Semantic, "parameter %d is of type %T, which is not supported", i+1, value)
		}
	}
	return constants, nil
}

// integerLiteral is an INT where that fits, since many functions refuse a BIGINT.
func integerLiteral(n int64) parse.Literal {
	if n < math.MinInt32 {
		return parse.Literal{Kind: parse.BigIntLiteral, Text: strconv.FormatInt(n, 10)}
	}
	return parse.Literal{Kind: parse.IntegerLiteral, Text: strconv.FormatInt(n, 10)}
}

func doubleLiteral(x float64) parse.Literal {
	text := strconv.FormatFloat(x, 'g', -1, 64)
	if math.IsInf(x, 0) {
		text += "inity"
	}
	return parse.Literal{Kind: parse.DoubleLiteral, Text: text}
}
