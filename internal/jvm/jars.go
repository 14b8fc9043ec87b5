package jvm

import (
	"archive/zip"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hq/internal/conf"
)

// AuxiliaryJars returns the locations of the jars that Hive gives every session.
func AuxiliaryJars(settings *conf.Settings) []string {
	jars := conf.List(conf.AuxJars.Get(settings))
	local := strings.FieldsFunc(os.Getenv("HIVE_AUX_JARS_PATH"), func(c rune) bool { return c == ',' || c == ':' })
	if home := os.Getenv("HIVE_HOME"); home != "" {
		jars = append(jars, jarsIn(filepath.Join(home, "auxlib"))...)
	}
	for _, path := range local {
		if inside := jarsIn(path); len(inside) > 0 {
			jars = append(jars, inside...)
		} else if path != "file" {
			jars = append(jars, path)
		}
	}
	return jars
}

// HasClass reports whether one of the local jars holds a class. It needs no JVM.
func HasClass(jars []string, class string) bool {
	file := strings.ReplaceAll(class, ".", "/") + ".class"
	return slices.ContainsFunc(jars, func(jar string) bool {
		archive, err := zip.OpenReader(jar)
		if err != nil {
			return false
		}
		defer archive.Close()
		return slices.ContainsFunc(archive.File, func(entry *zip.File) bool { return entry.Name == file })
	})
}
