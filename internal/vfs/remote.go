package vfs

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// IsObjectStore reports whether a location is on S3. There a directory is only a prefix of names,
// so Create and Rename need no parent. Rename copies and then deletes: a file appears whole, but has
// both names for a while and a new ModTime afterwards, and a directory moves file by file. An open
// File follows its name, and fails with fs.ErrNotExist once that is gone or is another file's.
func IsObjectStore(loc string) bool {
	scheme, _, _ := Split(loc)
	return scheme == "s3a" || scheme == "s3" || scheme == "s3n"
}

// ReadWithin implements File.ReadAt for a file of the given size. fill gets the part of p that lies
// within the file, unless that is empty.
func ReadWithin(p []byte, offset, size int64, fill func(p []byte) error) (int, error) {
	if offset < 0 {
		return 0, errors.New("a read at a negative offset")
	}
	n := int(max(min(int64(len(p)), size-offset), 0))
	if n > 0 {
		if err := fill(p[:n]); err != nil {
			return 0, err
		}
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

// ParseNumber returns the value of a key of Hadoop's, such as "3" or "128m", or fallback for none.
func ParseNumber(key, value string, fallback int64) (int64, error) {
	text := strings.ToLower(strings.TrimSpace(value))
	if text == "" {
		return fallback, nil
	}
	power := 1 + strings.IndexByte("kmg", text[len(text)-1])
	n, err := strconv.ParseUint(text[:len(text)-min(power, 1)], 10, 62-10*power)
	if err != nil {
		return 0, fmt.Errorf("%s is %q, which is not a number such as 3 or 128m", key, value)
	}
	return int64(n) << (10 * power), nil
}
