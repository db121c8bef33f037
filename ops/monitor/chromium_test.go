//go:build unix

package monitor

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/redoline/redoline/testcontainers"
)

// A tab is a page in headless Chromium, driven through the DevTools protocol on a pair of pipes.
type tab struct {
	t       *testing.T
	to      *os.File
	from    *os.File
	answers *bufio.Reader
	session string
	calls   int
	// requests holds the address of all that the page has asked for, and complaints its exceptions and the browser's errors.
	requests, complaints []string
}

func newTab(t *testing.T) *tab {
	t.Helper()
	path := testcontainers.Program(t, "chromium")
	args := []string{"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--no-proxy-server",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--remote-debugging-pipe", "--user-data-dir=" + t.TempDir()}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // it does not start as root otherwise
	}
	theirIn, to, err := os.Pipe()
	must(t, err)
	from, theirOut, err := os.Pipe()
	must(t, err)
	browser := exec.Command(path, args...)
	browser.ExtraFiles, browser.SysProcAttr = []*os.File{theirIn, theirOut}, &syscall.SysProcAttr{Setpgid: true}
	must(t, browser.Start())
	theirIn.Close()
	theirOut.Close()
	t.Cleanup(func() {
		_ = syscall.Kill(-browser.Process.Pid, syscall.SIGKILL) // with its children, which write to the profile
		_ = browser.Wait()
		to.Close()
		from.Close()
	})

	b := &tab{t: t, to: to, from: from, answers: bufio.NewReader(from)}
	var opened struct{ TargetID, SessionID string }
	b.call("Target.createTarget", object{"url": "about:blank"}, &opened)
	b.call("Target.attachToTarget", object{"targetId": opened.TargetID, "flatten": true}, &opened)
	b.session = opened.SessionID
	for _, domain := range []string{"Network", "Runtime", "Log"} {
		b.call(domain+".enable", object{}, nil)
	}
	return b
}

type object = map[string]any

func (b *tab) call(method string, params object, result any) {
	b.t.Helper()
	b.calls++
	request := object{"id": b.calls, "method": method, "params": params}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	text, _ := json.Marshal(request)
	_, err := b.to.Write(append(text, 0))
	must(b.t, err)
	must(b.t, b.from.SetReadDeadline(time.Now().Add(patience)))
	for {
		text, err := b.answers.ReadBytes(0)
		must(b.t, err)
		var m struct {
			ID            int
			Method        string
			Result, Error json.RawMessage
			Params        struct {
				Request struct{ URL string }
				Entry   struct{ Source, Level string }
			}
		}
		must(b.t, json.Unmarshal(text[:len(text)-1], &m))
		switch entry := m.Params.Entry; {
		case m.Method == "Network.requestWillBeSent":
			b.requests = append(b.requests, m.Params.Request.URL)
		case m.Method == "Runtime.exceptionThrown", entry.Level == "error" && entry.Source != "network":
			b.complaints = append(b.complaints, string(text))
		case m.ID == b.calls && m.Error != nil:
			b.t.Fatalf("%s: %s", method, m.Error)
		case m.ID == b.calls:
			if result != nil {
				must(b.t, json.Unmarshal(m.Result, result))
			}
			return
		}
	}
}

func (b *tab) open(url string) {
	b.t.Helper()
	b.call("Page.navigate", object{"url": url}, nil)
}

func (b *tab) resize(width, height int) {
	b.t.Helper()
	b.call("Emulation.setDeviceMetricsOverride", object{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false}, nil)
}

func (b *tab) eval(script string) any {
	b.t.Helper()
	var answer struct{ Result struct{ Value any } }
	b.call("Runtime.evaluate", object{"expression": script, "returnByValue": true}, &answer)
	return answer.Result.Value
}

// await returns the script's value, once that is neither false nor missing.
func (b *tab) await(script string) any {
	b.t.Helper()
	for began := time.Now(); time.Since(began) < patience; time.Sleep(50 * time.Millisecond) {
		if value := b.eval(script); value != nil && value != false {
			return value
		}
	}
	b.t.Fatalf("never true: %s\n%q\nThe page reads:\n%s", script, b.complaints, b.eval("document.body.innerText"))
	return nil
}

func find(selector, text string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%q)].find((e) => e.checkVisibility() && e.innerText.includes(%q))", selector, text)
}

// sees waits until an element shows a text.
func (b *tab) sees(selector, text string) {
	b.t.Helper()
	b.await("Boolean(" + find(selector, text) + ")")
}

// click presses the mouse on such an element, once nothing covers it.
func (b *tab) click(selector, text string) {
	b.t.Helper()
	at := b.await(`((e) => {
		e.scrollIntoView({ block: "center" });
		const box = e.getBoundingClientRect(), at = [box.x + box.width / 2, box.y + box.height / 2];
		return e.contains(document.elementFromPoint(...at)) && at;
	})(` + find(selector, text) + ")").([]any)
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		b.call("Input.dispatchMouseEvent", object{"type": kind, "x": at[0], "y": at[1], "button": "left", "clickCount": 1}, nil)
	}
}

// fill replaces what a field holds.
func (b *tab) fill(selector, text string) {
	b.t.Helper()
	b.click(selector, "")
	b.eval("document.activeElement.select()")
	b.call("Input.insertText", object{"text": text}, nil)
}
