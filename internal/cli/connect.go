package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"

	"hq/internal/conf"
	"hq/internal/hs2/auth"
	"hq/internal/hs2/client"
	"hq/internal/sasl"
	"hq/ql"
	"hq/ql/parse"
)

// execute runs a statement on the server, if there is one, and otherwise in this process.
func (r *runner) execute(ctx context.Context, text string, out ql.Output) (ql.Summary, error) {
	switch {
	case r.unconnected:
		return ql.Summary{}, errors.New("there is no connection: !connect again, or !close to run statements in this process")
	case r.remote == nil:
		return r.session.Execute(ctx, text, out)
	}
	text = forServer(text)
	if set, ok := commandOf(text).(*parse.Set); ok && set.Assign && (isClientSetting(set.Key) || strings.HasPrefix(set.Key, "hivevar:")) {
		if summary, err := r.session.Execute(ctx, text, out); err != nil || isClientSetting(set.Key) {
			return summary, err
		}
	}
	summary, err := r.remote.Execute(ctx, text, out)
	if errors.Is(err, context.Canceled) {
		err = &ql.Error{Err: err}
	}
	return summary, err
}

// forServer drops the comments that Beeline drops and a server would not know. Hints must stay.
func forServer(text string) string {
	if parse.IsCommand(text) {
		return parse.StripComments(text)
	}
	var out strings.Builder
	for kind, piece := range parse.Pieces(text) {
		if kind != parse.CommentPiece || piece[0] != '#' {
			out.WriteString(piece)
		}
	}
	return out.String()
}

// commandOf returns the command, such as SET, that text is, or nil.
func commandOf(text string) parse.Statement {
	if !parse.IsCommand(text) {
		return nil
	}
	command, _ := parse.Parse(text, parse.Options{})
	return command
}

// isClientSetting reports whether a setting is about this process even when statements run on a server.
func isClientSetting(name string) bool {
	switch name {
	case conf.SiteDir.Name(), conf.Keytab.Name(), conf.Principal.Name(), conf.PasswordFile.Name(), conf.HistoryFile.Name():
		return true
	}
	return strings.HasPrefix(name, "hive.cli.")
}

// connectAtStart obeys -u, -n, -p and -w.
func (r *runner) connectAtStart(ctx context.Context) error {
	url, err := client.ParseURL(r.url)
	if err != nil {
		return err
	}
	switch url.User = cmp.Or(r.user, url.User); {
	case r.password != nil:
		url.Password = *r.password
	case r.passwordFile != "":
		url.Password, err = readPassword(r.passwordFile)
	case r.askPassword:
		url.Password, err = r.ask(ctx, "Password: ", true)
	}
	if err != nil {
		return fmt.Errorf("could not read the password: %w", err)
	}
	return r.connect(ctx, url)
}

// connectCommand obeys !connect URL [USER [PASSWORD]]. As Beeline does, the shell asks for what is left out.
func (r *runner) connectCommand(ctx context.Context, words []string) (err error) {
	if err := r.disconnect(); err != nil {
		r.warn(err.Error())
	}
	// What was meant for a server must not run here instead, should errors be ignored.
	r.unconnected = true
	if len(words) == 0 {
		return errors.New("!connect needs a URL")
	}
	url, err := client.ParseURL(words[0])
	if err != nil {
		return err
	}
	asks := r.shell != nil && url.TakesPassword()
	for i, target := range []*string{&url.User, &url.Password} {
		switch {
		case i+1 < len(words):
			*target = unquote(words[i+1])
		case asks && *target == "" && err == nil:
			*target, err = r.ask(ctx, []string{"User: ", "Password: "}[i], target == &url.Password)
		}
	}
	if err != nil {
		return err
	}
	return r.connect(ctx, url)
}

func unquote(word string) string {
	if n := len(word); n >= 2 && word[0] == word[n-1] && (word[0] == '"' || word[0] == '\'') {
		return word[1 : n-1]
	}
	return word
}

func (r *runner) connect(ctx context.Context, url *client.URL) (err error) {
	if url.Host == "" {
		return r.connectEmbedded(ctx, url)
	}
	maps.Copy(url.Variables, r.variables)
	maps.Copy(url.Settings, r.settings)
	maps.DeleteFunc(url.Settings, func(name, _ string) bool { return isClientSetting(name) })
	if url.Password == "" && url.IsLoopback() {
		url.Password, _ = auth.LocalPassword(r.engine.Settings()) // there is none unless hq serve has made one
	}
	r.login = cmp.Or(r.login, sasl.NewLogin(r.setting(conf.Keytab), r.setting(conf.Principal)))
	if r.remote, err = client.Dial(ctx, url, r.login); err != nil {
		return err
	}
	r.unconnected, r.address = false, url.Address()
	r.status("Connected to " + r.address)
	return nil
}

// connectEmbedded takes a URL without a host, for which Beeline too runs statements in its own process.
func (r *runner) connectEmbedded(ctx context.Context, url *client.URL) error {
	r.unconnected = false
	err := errors.Join(r.setAll("", url.Settings), r.setAll("hivevar:", url.Variables))
	if err != nil || url.Database == "" {
		return err
	}
	return r.use(ctx, url.Database)
}

// disconnect makes statements run in this process.
func (r *runner) disconnect() (err error) {
	if r.remote != nil {
		err = r.remote.Close()
	}
	if r.login != nil {
		r.login.Close()
	}
	r.remote, r.login, r.unconnected = nil, nil, false
	return err
}

func readPassword(path string) (string, error) {
	data, err := os.ReadFile(path)
	return strings.TrimRight(string(data), "\r\n"), err
}
