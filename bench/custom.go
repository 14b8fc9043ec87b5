package main

import (
	"errors"
	"fmt"
	"hash/fnv"
	"os"
	"path/filepath"
	"strings"
)

// runCustom runs the user's queries, on the user's tables of Parquet or on those that the script declares.
func runCustom(o *options) error {
	if o.queries == "" {
		return errors.New("the custom suite needs -queries")
	}
	text, err := os.ReadFile(o.queries)
	if err != nil {
		return err
	}
	queries, err := parseScript(string(text))
	if err != nil {
		return fmt.Errorf("%s: %w", o.queries, err)
	}
	s := suite{name: strings.TrimSuffix(filepath.Base(o.queries), filepath.Ext(o.queries)), script: *queries}
	if o.tables == "" {
		return s.run(o)
	}
	d := &dataset{}
	if d.given, err = filepath.Abs(o.tables); err != nil {
		return err
	}
	if d.name, err = fingerprint(d.given); err != nil {
		return err
	}
	if err := d.discover(o); err != nil {
		return err
	}
	return d.runInFormats(o, s)
}

// fingerprint names the copies of a directory's files in the cache, and changes when the files do.
func fingerprint(directory string) (string, error) {
	files, err := dataFiles(directory)
	if err != nil {
		return "", fmt.Errorf("%s: %w", directory, err)
	}
	sum := fnv.New64a()
	for _, file := range files {
		info, err := os.Stat(filepath.Join(directory, file))
		if err != nil {
			return "", err
		}
		fmt.Fprintln(sum, directory, file, info.Size(), info.ModTime().UnixNano())
	}
	return fmt.Sprintf("custom-%x", sum.Sum64()), nil
}
