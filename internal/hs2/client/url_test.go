package client

import (
	"fmt"
	"strings"
	"testing"
)

func TestParseURL(t *testing.T) {
	for text, want := range map[string]string{
		"jdbc:hive2://":                  `:10000 "" "" map[] map[]`,
		`"jdbc:hive2://h/db;auth=none;"`: `h:10000 "db" "" map[] map[]`,
		"jdbc:hive2://[::1]:1/;user=u;password=a=b?x=1;y=/2#v=3": `[::1]:1 "" "a=b" map[x:1 y:/2] map[v:3]`,
		"jdbc:hive2://h:2;ssl=True;http.header.X=y":              `h:2 "" "" map[] map[]`,
		"hive2://h":                       "the URL must start with jdbc:hive2://",
		"jdbc:hive2://h:x":                `the URL's port "x" is not a number below 65536`,
		"jdbc:hive2://a:1,b:2/":           "the URL must name one server, as host:port",
		"jdbc:hive2://h/;twoWay=true":     "the URL's parameter twoWay: it is not supported by hq",
		"jdbc:hive2://h/;SSL=true":        "the URL's parameter SSL: it is not supported by hq",
		"jdbc:hive2://h/;auth=jwt":        `the URL's parameter auth: "jwt" is not supported by hq`,
		"jdbc:hive2://h/;saslQop=private": `the URL's parameter saslQop: "private" is not supported by hq`,
	} {
		u, err := ParseURL(text)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintf("%s %q %q %v %v", u.Address(), u.Database, u.Password, u.Settings, u.Variables)
		}
		if got != want {
			t.Errorf("%s: got %s", text, got)
		}
	}
}

func FuzzParseURL(f *testing.F) {
	f.Add("[::1]:1/db;ssl=true?a=1#b=2")
	f.Fuzz(func(t *testing.T, rest string) {
		if u, err := ParseURL(scheme + rest); err == nil && strings.ContainsAny(u.Host, "/;?#@") {
			t.Errorf("the host is %q", u.Host)
		}
	})
}
