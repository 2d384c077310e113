package web

import (
	"net/http"
	"strings"

	"freshet/internal/config"
)

type botView struct {
	config.Bot
	UserAgent string
	// ContactHref is the contact as a link.
	ContactHref string
	Crawl       config.Crawl
}

func (s *server) botPage(w http.ResponseWriter, r *http.Request) error {
	bot := s.Config.Bot
	v := botView{Bot: bot, Crawl: s.Config.Crawl, ContactHref: bot.Contact}
	about := "+" + s.links.absolute("/bot")
	if bot.Contact != "" {
		about += "; " + bot.Contact
	}
	v.UserAgent = bot.Name + "/" + s.Version + " (" + about + ")"
	if !strings.Contains(bot.Contact, "://") {
		v.Contact = strings.TrimPrefix(bot.Contact, "mailto:")
		v.ContactHref = "mailto:" + v.Contact
	}
	return s.render(w, r, view{Template: "bot", Title: "About " + bot.Name, Data: v})
}
