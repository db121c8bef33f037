package control

import (
	"fmt"

	"github.com/redoline/redoline/event"
)

// Describe has a line for each table. healthy is false if one that was to go on is still paused.
func Describe(answers []Answer, sinkName string) (text string, healthy bool) {
	if len(answers) == 0 {
		return "There is no table to which that applies.\n", true
	}
	healthy = true
	for _, a := range answers {
		switch {
		case !a.Answered:
			text += fmt.Sprintf("%s: asked for %s. The sink named %s will act on it as soon as it runs.\n",
				a.Table.Name, a.Action, sinkName)
		case a.Table.Pause != nil && a.Action != event.ActionPause:
			text += a.Table.Trouble()
			healthy = false
		default:
			text += fmt.Sprintf("%s is %s.\n", a.Table.Name, a.Table.State)
		}
	}
	return text, healthy
}
