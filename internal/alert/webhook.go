package alert

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"

	"freshet/internal/config"
	"freshet/internal/outbound"
	"freshet/internal/textfile"
)

// maxListed keeps a payload under the megabyte that many servers allow.
const maxListed = 250

// payload is a webhook's body.
type payload struct {
	Text     string  `json:"text"`
	ID       string  `json:"id"`
	Instance string  `json:"instance"`
	Test     bool    `json:"test"`
	Started  []Alert `json:"started"`
	Ended    []Alert `json:"ended"`
	// Omitted counts the alerts that the lists have no room for.
	Omitted int `json:"omitted"`
}

func (m message) payload() payload {
	first := func(alerts []Alert) []Alert {
		listed := []Alert{}
		for _, g := range Groups(alerts) {
			listed = append(listed, g[:min(len(g), maxListed-len(listed))]...)
		}
		return listed
	}
	p := payload{Text: outbound.DefuseForChat(m.text()), ID: m.id, Instance: m.instance, Test: m.test, Started: first(m.started), Ended: first(m.ended)}
	p.Omitted = len(m.started) + len(m.ended) - len(p.Started) - len(p.Ended)
	return p
}

// post sends a message to a webhook. No error holds more of the address than its origin.
func post(ctx context.Context, client outbound.Client, address string, m message) error {
	u, err := config.ParseWebhook(address)
	if err != nil {
		return err
	}
	body, err := json.Marshal(m.payload())
	if err != nil {
		return err
	}
	header := http.Header{"Content-Type": {"application/json"}}
	if u.User != nil {
		password, _ := u.User.Password()
		header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(u.User.Username()+":"+password)))
	}
	answer, err := client.Do(ctx, outbound.Request{
		Purpose: "alert", Method: http.MethodPost, URL: u.String(), Header: header, Body: body, Vouched: true, Urgent: true,
	})
	switch {
	case answer.Status/100 == 2: // it has the message, whatever became of its answer's body
		return nil
	case err != nil:
		return err
	case answer.Status/100 == 3:
		return fmt.Errorf("it answers %d, and redirects are not followed; give the final address", answer.Status)
	}
	// The answer's body stays out: error pages often repeat the path.
	return fmt.Errorf("it answers %d %s; check the address", answer.Status, http.StatusText(answer.Status))
}

// postByFile reads the address each time, so that a new one needs no restart.
func postByFile(ctx context.Context, client outbound.Client, file string, m message) error {
	address, err := textfile.ReadPrivateSecret(file)
	if err != nil {
		return err
	}
	return post(ctx, client, address, m)
}
