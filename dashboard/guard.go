package dashboard

import (
	"crypto/subtle"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// contentPolicy lets the page load only its own files, and lets no string become markup or code.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// ownHosts are the names that no DNS answer can lend to another site. They may
// come with any port, since a tunnel's near end has one of its own.
var ownHosts = []string{"127.0.0.1", "localhost", "::1"}

// guard passes on only requests that are addressed to loopback and have the
// token as the first part of their path, which it removes. A cookie would not
// do: browsers send those to every port of a host.
func guard(token string, next http.Handler) http.Handler {
	next = http.NewCrossOriginProtection().Handler(http.StripPrefix("/"+token, next))
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")
		given, _, slash := strings.Cut(strings.TrimPrefix(req.URL.Path, "/"), "/")
		switch host := (&url.URL{Host: req.Host}).Hostname(); {
		case !slices.Contains(ownHosts, strings.ToLower(host)):
			http.Error(w, "The dashboard answers only at 127.0.0.1 and localhost.", http.StatusForbidden)
		case subtle.ConstantTimeCompare([]byte(given), []byte(token)) != 1:
			http.Error(w, `Open the whole link that "mrnode ui" or "mrnode dev" printed. Each start prints a new one.`, http.StatusForbidden)
		case !slash:
			http.Redirect(w, req, "/"+token+"/", http.StatusSeeOther)
		default:
			next.ServeHTTP(w, req)
		}
	})
}
