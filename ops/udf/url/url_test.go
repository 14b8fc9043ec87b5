package url

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestThePlainPathAgreesWithTheGeneralOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := strings.Split("a|B.c|-_9|/|/|//|?|#|:|:80|@|[|]| |\x01|é|k=1|&", "|")
	var quick, general parser
	taken := 0
	for range 20000 {
		url := []byte([]string{"http://", "https://", "https:/", "ftp://"}[random.IntN(4)])
		for range random.IntN(7) {
			url = append(url, pieces[random.IntN(len(pieces))]...)
		}
		if !quick.parsePlain(url) {
			continue
		}
		if taken++; !general.parseAny(url) {
			t.Fatalf("%q is not valid", url)
		}
		for name := range strings.FieldsSeq("HOST PATH QUERY REF PROTOCOL AUTHORITY FILE USERINFO") {
			got, found := quick.appendPart(nil, []byte(name))
			if want, present := general.appendPart(nil, []byte(name)); found != present || string(got) != string(want) {
				t.Fatalf("%s of %q: got %q, %v; want %q, %v", name, url, got, found, want, present)
			}
		}
	}
	if taken < 100 {
		t.Errorf("only %d URLs were plain", taken)
	}
}
