package config

import (
	"net/netip"
	"strings"
)

func isAlphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

func checkHostname(name string) error {
	if len(name) >= 256 {
		return Reason("Hostnames must be less than 256 characters")
	}
	if strings.ContainsFunc(name, func(r rune) bool { return !isAlphanumeric(r) && r != '-' && r != '.' }) {
		return Reason("Hostnames may only contain alphanumeric characters, hyphens or dots")
	}
	return nil
}

func checkAnnouncedIP(text string) error {
	if len(text) >= 46 {
		return Reason("Hostnames for cluster-announce-ip must be less than 46 characters")
	}
	if _, err := netip.ParseAddr(text); err == nil {
		return nil
	}
	return checkHostname(text)
}

func isNodeName(name string) bool {
	return !strings.ContainsFunc(name, func(r rune) bool {
		return r < 0x80 && !isAlphanumeric(r) && !strings.ContainsRune("-./_`", r)
	})
}

func isTitleTemplate(template string) bool {
	rest := strings.NewReplacer("{{", "x", "{title}", "x", "{listen-addr}", "x", "{server-mode}", "x",
		"{port}", "x", "{tls-port}", "x", "{config-file}", "x", "{unixsocket}", "x").Replace(template)
	return strings.Trim(rest, " ") != "" && !strings.Contains(rest, "{")
}

// sortsBytewise reports whether c's locale sorts as we always do, by bytes.
func sortsBytewise(c *Config) bool {
	name := c.stored["locale-collate"]
	return name == "" || name == "C" || name == "POSIX" || strings.EqualFold(name, "C.UTF-8") || name == "C.utf8"
}

func tlsIsOff(c *Config) bool { return !c.TLS.Enabled() }

func checkSparseKmax(c *Config) error {
	if c.ArraySparseKmax != 0 && c.ArraySparseKmax <= c.ArraySparseKmin {
		return Reason("array-sparse-kmax must be greater than array-sparse-kmin when non-zero")
	}
	return nil
}

func checkSparseKmin(c *Config) error {
	if checkSparseKmax(c) != nil {
		return Reason("array-sparse-kmin must be less than array-sparse-kmax")
	}
	return nil
}
