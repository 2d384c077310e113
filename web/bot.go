package web

import (
	"net/http"
	"strings"

	"freshet/internal/config"
	"freshet/internal/i18n"
)

type botView struct {
	config.Bot
	Agent string
	// ContactHref is the contact as a link.
	ContactHref string
	Crawl       config.Crawl
}

func (s *server) botPage(w http.ResponseWriter, r *http.Request) error {
	bot := s.Config.Bot
	v := botView{Bot: bot, Agent: bot.UserAgent(s.Version, s.PublicURL.String()), Crawl: s.Config.Crawl, ContactHref: bot.Contact}
	if !strings.Contains(bot.Contact, "://") {
		v.Contact = strings.TrimPrefix(bot.Contact, "mailto:")
		v.ContactHref = "mailto:" + v.Contact
	}
	return s.render(w, r, view{Template: "bot", Title: i18n.New("page.about_bot", "name", bot.Name), Data: v})
}
