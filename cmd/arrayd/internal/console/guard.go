package console

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// securityHeaders go with every reply. The policy lets a page run our scripts only, reach no other site,
// and make no element from a string, so that no sample's name can become markup.
var securityHeaders = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'",
	"X-Content-Type-Options":       "nosniff",
	"Referrer-Policy":              "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Cache-Control":                "no-store",
}

// guard refuses the requests that another site has made a browser send.
//
// That is the second line of defence. The first is that the console has no cookie: a browser adds
// no credentials by itself, and only our own pages can read the token that they send.
func (c *console) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range securityHeaders {
			w.Header().Set(name, value)
		}
		switch host := (&url.URL{Host: r.Host}).Hostname(); {
		case !c.isOwnName(host):
			writeError(w, refusal(http.StatusMisdirectedRequest, "the console does not answer to the name %q", host).
				withHint("Use its IP address, or give arrayd serve the name with --http-host."))
		case strings.HasPrefix(r.URL.Path, "/api/") && isFromAnotherSite(r):
			writeError(w, refusal(http.StatusForbidden, "the console takes no requests from the pages of other sites"))
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// isOwnName reports whether a request's host is one that no stranger controls. Otherwise a site could
// point its own name at this machine, and the browser would take the console for part of that site.
func (c *console) isOwnName(host string) bool {
	_, notAnAddress := netip.ParseAddr(host)
	isHost := func(name string) bool { return strings.EqualFold(name, host) }
	return notAnAddress == nil || isHost("localhost") || slices.ContainsFunc(c.Hosts, isHost) ||
		c.TLS != nil && c.TLS.Certificates[0].Leaf.VerifyHostname(host) == nil
}

// isFromAnotherSite goes by the headers that browsers set and pages cannot. Programs such as curl send neither.
// Unlike [http.CrossOriginProtection] it refuses GET too, since no other site has any business with the API.
func isFromAnotherSite(r *http.Request) bool {
	if site := r.Header.Get("Sec-Fetch-Site"); site != "" && site != "same-origin" && site != "none" {
		return true
	}
	origin := r.Header.Get("Origin")
	return origin != "" && origin != "http://"+r.Host && origin != "https://"+r.Host
}
