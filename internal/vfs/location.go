package vfs

import (
	"cmp"
	"os"
	"path"
	"strings"

	"hq/internal/fault"
)

// LocalFS is the default file system of a machine without Hadoop, in the form of fs.defaultFS.
const LocalFS = "file:///"

// Split cuts a location into its parts. Text with no scheme is all path.
func Split(loc string) (scheme, authority, pathname string) {
	colon := strings.IndexByte(loc, ':')
	if colon < 1 || !strings.HasPrefix(loc[colon+1:], "/") || !isScheme(loc[:colon]) {
		return "", "", loc
	}
	scheme, pathname = loc[:colon], loc[colon+1:]
	rest, ok := strings.CutPrefix(pathname, "//")
	if !ok {
		return scheme, "", pathname
	}
	if slash := strings.IndexByte(rest, '/'); slash >= 0 {
		return scheme, rest[:slash], rest[slash:]
	}
	return scheme, rest, "/"
}

func isScheme(s string) bool {
	for i, c := range []byte(s) {
		letter := 'a' <= c|0x20 && c|0x20 <= 'z'
		if !letter && (i == 0 || !strings.ContainsRune("0123456789+-.", rune(c))) {
			return false
		}
	}
	return true
}

// Compose is the inverse of Split.
func Compose(scheme, authority, pathname string) string {
	if authority == "" {
		return scheme + ":" + pathname
	}
	return scheme + "://" + authority + pathname
}

// Qualify turns what a user typed into a clean location. A missing scheme or authority comes from
// defaultFS (the value of fs.defaultFS; "" means LocalFS). A relative path starts at the working
// directory, or on a remote file system at the user's home.
func Qualify(text, defaultFS string) (string, error) {
	if text == "" || strings.ContainsRune(text+defaultFS, 0) {
		return "", fault.Errorf(fault.Semantic, "%q is not a valid path", text)
	}
	defaultScheme, defaultAuthority, _ := Split(defaultFS)
	defaultScheme = cmp.Or(strings.ToLower(defaultScheme), "file")
	scheme, authority, pathname := Split(text)
	scheme = strings.ToLower(scheme)
	if scheme == "" {
		scheme = defaultScheme
	}
	if authority == "" && scheme == defaultScheme {
		authority = defaultAuthority
	}
	if scheme == "file" && authority != "" {
		if authority != "localhost" {
			return "", fault.Errorf(fault.Semantic, "%s names a host; a local path is written file:///%s%s", text, authority, pathname)
		}
		authority = ""
	}
	if !path.IsAbs(pathname) {
		start, err := workingDirectory(scheme)
		if err != nil {
			return "", err
		}
		pathname = start + "/" + pathname
	}
	return Compose(scheme, authority, path.Clean(pathname)), nil
}

func workingDirectory(scheme string) (string, error) {
	if scheme == "file" {
		return os.Getwd()
	}
	return "/user/" + User(), nil
}

// FromPath returns the location of an absolute local path.
func FromPath(pathname string) string { return "file:" + path.Clean(pathname) }

// IsLocal reports whether a location is on this machine.
func IsLocal(loc string) bool { return strings.HasPrefix(loc, "file:") }

// Path returns a location without its scheme and authority.
func Path(loc string) string {
	_, _, pathname := Split(loc)
	return pathname
}

// Join appends a clean relative path to a location.
func Join(dir, name string) string {
	switch {
	case name == "":
		return dir
	case strings.HasSuffix(dir, "/"):
		return dir + name
	}
	return dir + "/" + name
}

// Base returns the last element of a location.
func Base(loc string) string { return loc[strings.LastIndexByte(loc, '/')+1:] }

// Dir returns the parent of a location. A root is its own parent.
func Dir(loc string) string {
	scheme, authority, pathname := Split(loc)
	return Compose(scheme, authority, path.Dir(pathname))
}

// Root returns the root directory of a location's file system.
func Root(loc string) string {
	scheme, authority, _ := Split(loc)
	return Compose(scheme, authority, "/")
}

// Rel returns the path from dir down to loc, which is "" if they are equal, and whether there is one.
func Rel(dir, loc string) (string, bool) {
	rest, ok := strings.CutPrefix(loc, dir)
	if !ok || rest == "" || strings.HasSuffix(dir, "/") {
		return rest, ok
	}
	return strings.CutPrefix(rest, "/")
}

// Contains reports whether loc is dir or lies below it.
func Contains(dir, loc string) bool {
	_, ok := Rel(dir, loc)
	return ok
}
