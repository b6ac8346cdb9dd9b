package bucket

import (
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"arrayd/internal/sqlerr"
)

// s3Options are the options of an s3:// URL. None takes a secret.
var s3Options = []string{
	"region", "endpoint", "use_path_style", "profile", "role", "dualstack", "fips", "accelerate",
	"ssetype", "kmskeyid", "request_checksum_calculation", "response_checksum_validation",
}

// location is a bucket's URL, taken apart.
type location struct {
	url url.URL
	dir string // of a file:// bucket
}

// CheckURL says why a URL cannot name the bucket of the data directory dir, or returns nil.
func CheckURL(text, dir string) error {
	where, err := parseURL(text)
	if err != nil || where.dir == "" {
		return err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	// Parts of a data directory are emptied without notice.
	if inside, err := filepath.Rel(dir, where.dir); err == nil && filepath.IsLocal(inside) {
		return sqlerr.New(sqlerr.BadArgument, "the bucket %s must lie outside the data directory", where)
	}
	return nil
}

// parseURL quotes nothing of a URL that it refuses, since that may hold a secret.
func parseURL(text string) (location, error) {
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Opaque != "" || u.Fragment != "":
	case u.Scheme == "s3" && u.Host != "":
		return parseS3(u)
	case u.Scheme == "file" && u.Host == "" && u.User == nil && u.RawQuery == "" && path.IsAbs(u.Path):
		dir := path.Clean(u.Path)
		return location{url: url.URL{Scheme: u.Scheme, Path: dir}, dir: dir}, nil
	}
	return location{}, errURL("must be s3://NAME[/PREFIX][?OPTION=VALUE&...] or file:///DIR")
}

func parseS3(u *url.URL) (location, error) {
	options, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return location{}, errURL("has options that are not OPTION=VALUE&...")
	}
	// A slash in a password puts the rest of it, and the @, in the path.
	if u.User != nil || strings.Contains(u.Path, "@") || strings.ContainsAny(options.Get("endpoint"), "@?#") {
		return location{}, errURL("must hold no credentials")
	}
	for name, values := range options {
		if !slices.Contains(s3Options, name) || len(values) > 1 {
			return location{}, errURL("takes only these options, once each: " + strings.Join(s3Options, ", "))
		}
	}
	prefix := strings.TrimSuffix(path.Clean("/"+u.Path), "/")
	return location{url: url.URL{Scheme: u.Scheme, Host: u.Host, Path: prefix, RawQuery: options.Encode()}}, nil
}

func errURL(fault string) error {
	return sqlerr.New(sqlerr.BadArgument, "the bucket's URL %s", fault).
		WithHint("Credentials come from the environment, as for the AWS command line: AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, a profile or a role.")
}

// URL returns the URL that opens the bucket.
func (l location) URL() string { return l.url.String() }

// String returns the bucket's URL without its options.
func (l location) String() string {
	l.url.RawQuery = ""
	return l.url.String()
}

// URLOf returns a name for an object that [SplitURL] takes apart.
func (l location) URLOf(key string) string { return l.URL() + "#" + key }

// SplitURL returns the bucket and the key that [Bucket.URLOf] was given.
func SplitURL(objectURL string) (bucketURL, key string) {
	bucketURL, key, _ = strings.Cut(objectURL, "#")
	return bucketURL, key
}
