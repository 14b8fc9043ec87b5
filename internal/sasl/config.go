package sasl

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jcmturner/gokrb5/v8/config"
)

const maxConfigFiles = 200

// usedDefaults are the keys of [libdefaults] that matter to a client. gokrb5 refuses a whole file
// over a value of another key that is newer than it, such as dns_canonicalize_hostname = fallback.
const usedDefaults = "default_realm default_tgs_enctypes default_tkt_enctypes permitted_enctypes allow_weak_crypto " +
	"dns_lookup_kdc udp_preference_limit clockskew"

// A profile is the lines of krb5.conf and of what it includes, by section. gokrb5 follows no
// include, and keeps only the last section of a name.
type profile struct {
	sections map[string][]string
	defaults map[string]string // the first value of a key wins
	files    int
}

// loadConfig reads KRB5_CONFIG or /etc/krb5.conf, and also returns its default_ccache_name.
func loadConfig() (settings *config.Config, cache string, err error) {
	p := &profile{sections: map[string][]string{}, defaults: map[string]string{}}
	paths := cmp.Or(os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf")
	for _, path := range filepath.SplitList(paths) {
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := p.read(path); err != nil {
			return nil, "", err
		}
	}
	if p.files == 0 {
		return nil, "", fmt.Errorf("there is no %s; set KRB5_CONFIG to the cluster's krb5.conf", paths)
	}
	if settings, err = p.config(); err != nil {
		return nil, "", fmt.Errorf("%s: %w", paths, err)
	}
	return settings, p.defaults["default_ccache_name"], nil
}

func (p *profile) read(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if p.files++; p.files > maxConfigFiles {
		return fmt.Errorf("%s: over %d files are included; does one include itself?", path, maxConfigFiles)
	}
	section := ""
	for line := range strings.Lines(string(data)) {
		line = strings.TrimSpace(line)
		switch directive, target, _ := strings.Cut(line, " "); {
		case directive == "include":
			err = p.read(strings.TrimSpace(target))
		case directive == "includedir":
			err = p.readDir(strings.TrimSpace(target))
		case strings.HasPrefix(line, "["):
			section = strings.Trim(line, "[]*")
		default:
			p.add(section, line)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *profile) readDir(dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		name := entry.Name()
		if err == nil && !entry.IsDir() && name[0] != '.' && (!strings.Contains(name, ".") || strings.HasSuffix(name, ".conf")) {
			err = p.read(filepath.Join(dir, name))
		}
	}
	return err
}

func (p *profile) add(section, line string) {
	key, value, _ := strings.Cut(line, "=")
	if key = strings.TrimSpace(key); section == "libdefaults" {
		if _, seen := p.defaults[key]; seen {
			return
		}
		if p.defaults[key] = strings.TrimSpace(value); !slices.Contains(strings.Fields(usedDefaults), key) {
			return
		}
	}
	p.sections[section] = append(p.sections[section], line)
}

func (p *profile) config() (settings *config.Config, err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("its braces do not match")
		}
	}()
	var text strings.Builder
	for _, name := range []string{"libdefaults", "realms", "domain_realm"} {
		fmt.Fprintf(&text, "[%s]\n%s\n", name, strings.Join(p.sections[name], "\n"))
	}
	settings, err = config.NewFromString(text.String())
	if _, harmless := errors.AsType[config.UnsupportedDirective](err); err != nil && !harmless {
		return nil, err
	}
	// MIT's library asks the DNS by default, but only about a realm that lists no KDC; gokrb5 too.
	if _, set := p.defaults["dns_lookup_kdc"]; !set {
		settings.LibDefaults.DNSLookupKDC = true
	}
	// Policies such as Red Hat's name enctypes in ways that gokrb5 does not know.
	standard := config.New().LibDefaults
	if len(settings.LibDefaults.DefaultTktEnctypeIDs) == 0 {
		settings.LibDefaults.DefaultTktEnctypeIDs = standard.DefaultTktEnctypeIDs
	}
	if len(settings.LibDefaults.DefaultTGSEnctypeIDs) == 0 {
		settings.LibDefaults.DefaultTGSEnctypeIDs = standard.DefaultTGSEnctypeIDs
	}
	return settings, nil
}
