// Package pdf reads the text of PDF files with PDFium, in a WebAssembly sandbox that has no files,
// no network, bounded memory and a deadline. The engine starts when the first PDF arrives.
package pdf

import (
	"context"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"

	"freshet/crawl/extract/dom"
	"freshet/crawl/extract/internal/document"
	"freshet/crawl/internal/panics"
	"freshet/internal/i18n"
	"freshet/internal/page"

	"github.com/klippa-app/go-pdfium"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/requests"
)

// limits bound the work on one file.
type limits struct {
	Pages     int
	TextBytes int
	Time      time.Duration
}

// madeUpTitle matches the titles that a word processor fills in by itself.
var madeUpTitle = regexp.MustCompile(`(?i)^(?:untitled|microsoft (?:word|powerpoint) - |$)|\.(?:docx?|odt|rtf|pptx?|xlsx?|pdf|dvi|tex|indd|e?ps)$`)

// Read takes a PDF's text, and its title, subject and date from its properties.
func Read(ctx context.Context, b *document.Builder) error {
	f, err := readFile(ctx, b.Input.Body, limits{Pages: page.MaxSections, TextBytes: document.MaxTextBytes, Time: 30 * time.Second})
	if err != nil {
		return err
	}
	doc := &b.Doc
	doc.Text, doc.Sections = joinPages(f.Pages)
	doc.Description, doc.Published = dom.Tidy(f.Subject, document.MaxDescription), f.Created
	if doc.Title = dom.Tidy(f.Title, document.MaxTitle); madeUpTitle.MatchString(doc.Title) {
		doc.Title = document.FirstLine(doc.Text)
	}
	return nil
}

// joinPages makes a section of each page that has text. It has no title, and the fragment that viewers open a page by.
func joinPages(pages []string) (string, []page.Section) {
	var text strings.Builder
	var sections []page.Section
	for i, printed := range pages {
		if printed = document.TidyLines(printed); printed == "" {
			continue
		}
		if text.Len() > 0 {
			text.WriteByte('\n')
		}
		start := text.Len()
		text.WriteString(printed)
		sections = append(sections, page.Section{Anchor: "page=" + strconv.Itoa(i+1), Start: start, TitleEnd: start, End: text.Len()})
	}
	return text.String(), sections
}

// contents is what a PDF says.
type contents struct {
	Title, Subject string
	Created        time.Time
	// Pages holds the text of each, with a newline after each printed line.
	Pages []string
}

// readFile reads one file in a sandbox of its own.
func readFile(ctx context.Context, body []byte, limits limits) (contents, error) {
	if len(body) == 0 {
		return contents{}, i18n.NewError("read.pdf_empty")
	}
	sandbox, err := openSandbox(ctx)
	if err != nil {
		return contents{}, err
	}
	defer sandbox.close()
	ctx, cancel := context.WithTimeoutCause(ctx, limits.Time, i18n.NewError("read.pdf_slow", "limit", limits.Time.String()))
	defer cancel()

	var file contents
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer panics.Catch(&err)
		file, err = readIn(sandbox, body, limits)
	}()
	select {
	case <-done:
		return file, errors.Join(err, sandbox.Kill())
	case <-ctx.Done():
		killed := sandbox.Kill()
		<-done
		return contents{}, errors.Join(context.Cause(ctx), killed)
	}
}

func readIn(sandbox pdfium.Pdfium, body []byte, limits limits) (contents, error) {
	doc, err := sandbox.OpenDocument(&requests.OpenDocument{File: &body})
	if errors.Is(err, pdferrors.ErrPassword) {
		return contents{}, i18n.NewError("read.pdf_locked")
	} else if err != nil {
		return contents{}, i18n.NewError("read.pdf_damaged")
	}
	count, err := sandbox.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: doc.Document})
	if err != nil {
		return contents{}, i18n.NewError("read.pdf_uncountable")
	}
	if count.PageCount > limits.Pages {
		return contents{}, i18n.NewError("read.pdf_long", "count", count.PageCount, "limit", limits.Pages)
	}
	pages, size := make([]string, count.PageCount), 0
	for i := range count.PageCount {
		printed, err := sandbox.GetPageText(&requests.GetPageText{
			Page: requests.Page{ByIndex: &requests.PageByIndex{Document: doc.Document, Index: i}},
		})
		if err != nil {
			// The engine's own error is a stack trace, and the same for both causes.
			return contents{}, i18n.NewError("read.pdf_page", "page", i+1, "limit", maxMemory>>20)
		}
		pages[i] = ligatures.Replace(printed.Text)
		if size += len(printed.Text) + 1; size > limits.TextBytes {
			return contents{}, i18n.NewError("read.pdf_text", "limit", limits.TextBytes)
		}
	}
	property := func(tag string) string {
		meta, err := sandbox.FPDF_GetMetaText(&requests.FPDF_GetMetaText{Document: doc.Document, Tag: tag})
		if err != nil {
			return "" // the text is worth having without it
		}
		return meta.Value
	}
	return contents{
		Title:   property("Title"),
		Subject: property("Subject"),
		Created: day(property("CreationDate")),
		Pages:   pages,
	}, nil
}

// ligatures spells out ligatures and joins the words in which PDFium marks a hyphen at the end of a line.
var ligatures = strings.NewReplacer("\x02", "", "\ufffe", "", "ﬀ", "ff", "ﬁ", "fi", "ﬂ", "fl", "ﬃ", "ffi", "ﬄ", "ffl")

// day reads the day of a date such as D:20210304120000Z, or gives the zero time.
func day(value string) time.Time {
	value = strings.TrimPrefix(value, "D:")
	t, err := time.Parse("20060102", value[:min(len(value), 8)])
	if err != nil || t.Year() <= 1970 || time.Until(t) > 48*time.Hour {
		return time.Time{}
	}
	return t
}
