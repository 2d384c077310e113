version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - misspell
    - modernize
    - nolintlint
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    misspell:
      mode: restricted
    nolintlint:
      require-explanation: true
      require-specific: true
    # Imports run downwards: cmd; web; freshness, serve and transparency; crawl and index; internal.
    depguard:
      rules:
        bleve:
          files: ["$all", "!${base-path}/index/**", "!${base-path}/cmd/freshet-bench/**"]
          deny:
            - { pkg: github.com/blevesearch, desc: only index imports Bleve }
        bbolt:
          files: ["$all", "!${base-path}/internal/store/**"]
          deny:
            - { pkg: go.etcd.io/bbolt, desc: only the store imports bbolt }
        internal:
          files: ["${base-path}/internal/**"]
          list-mode: lax
          allow: [freshet/internal/]
          deny:
            - { pkg: freshet/, desc: internal imports no stage }
        crawl:
          files: ["${base-path}/crawl/**"]
          list-mode: lax
          allow: [freshet/crawl, freshet/internal/]
          deny:
            - { pkg: freshet/, desc: crawl imports only internal }
        index:
          files: ["${base-path}/index/**"]
          list-mode: lax
          allow: [freshet/index, freshet/internal/]
          deny:
            - { pkg: freshet/, desc: index imports only internal }
        freshness:
          files: ["${base-path}/freshness/**"]
          list-mode: lax
          allow: [freshet/freshness, freshet/crawl, freshet/index, freshet/internal/]
          deny:
            - { pkg: freshet/, desc: "freshness imports only crawl, index and internal" }
        serve:
          files: ["${base-path}/serve/**"]
          list-mode: lax
          allow: [freshet/serve, freshet/crawl, freshet/index, freshet/internal/]
          deny:
            - { pkg: freshet/, desc: "serve imports only crawl, index and internal" }
        transparency:
          files: ["${base-path}/transparency/**"]
          list-mode: lax
          allow: [freshet/transparency, freshet/crawl, freshet/index, freshet/internal/]
          deny:
            - { pkg: freshet/, desc: "transparency imports only crawl, index and internal" }
        web:
          files: ["${base-path}/web/**"]
          deny:
            - { pkg: freshet/cmd/, desc: nothing imports cmd }
        public-pages:
          files: ["${base-path}/web/*.go"]
          deny:
            - { pkg: freshet/web/admin, desc: "the public pages are given the operator's routes, and know nothing of them" }
        store:
          files:
            - "${base-path}/index/**"
            - "${base-path}/serve/*.go"
            - "${base-path}/transparency/**"
            - "${base-path}/web/*.go"
          deny:
            - { pkg: freshet/internal/store, desc: this part never opens the store }
        visit: # and all that it imports, so that a visit could run on a machine without the store
          files:
            - "${base-path}/crawl/{visit,fetch,extract}/**"
            - "${base-path}/crawl/internal/{decode,feed,gunzip,laxml,linkheader,pace,panics,robots,scope,sitemap,writeback}/**"
          deny:
            - { pkg: freshet/internal/store, desc: a visit never sees the store }
            - { pkg: freshet/crawl$, desc: a visit never sees the store }
            - { pkg: freshet/crawl/frontier, desc: a visit never sees the store }
            - { pkg: freshet/crawl/internal/crawldb, desc: a visit never sees the store }
            - { pkg: freshet/crawl/internal/record, desc: a visit never sees the store }
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [freshet]
