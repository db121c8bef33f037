package sink

import (
	"errors"
	"slices"
	"strings"
)

// CutTriggers takes the option triggers out of a SQL target's address. fire
// says that the target's own triggers and cascades are wanted on replicated rows.
func CutTriggers(address string) (rest string, fire bool, err error) {
	mark := strings.LastIndexByte(address, '?')
	if mark < 0 {
		return address, false, nil
	}
	options := strings.Split(address[mark+1:], "&")
	i := slices.IndexFunc(options, func(option string) bool { return strings.HasPrefix(option, "triggers=") })
	if i < 0 {
		return address, false, nil
	}
	fire = options[i] == "triggers=fire"
	if !fire && options[i] != "triggers=suppress" {
		return "", false, errors.New("the option triggers must be suppress or fire")
	}
	rest = address[:mark]
	if others := slices.Delete(options, i, i+1); len(others) > 0 {
		rest += "?" + strings.Join(others, "&")
	}
	return rest, fire, nil
}
