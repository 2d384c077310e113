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
    # The arrows of docs/architecture.md.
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
        shared:
          files: ["${base-path}/internal/**"]
          list-mode: lax
          allow: [freshet/internal/]
          deny:
            - { pkg: freshet/, desc: a shared package never imports a stage }
        crawl:
          files: ["${base-path}/crawl/**"]
          list-mode: lax
          allow: [freshet/crawl, freshet/internal/]
          deny:
            - { pkg: freshet/, desc: crawl imports no other stage }
        index:
          files: ["${base-path}/index/**"]
          list-mode: lax
          allow: [freshet/index, freshet/internal/]
          deny:
            - { pkg: freshet/, desc: index imports no other stage }
        serve:
          files: ["${base-path}/serve/**"]
          list-mode: lax
          allow: [freshet/serve, freshet/index, freshet/internal/]
          deny:
            - { pkg: freshet/, desc: "of the stages, serve imports only index" }
        freshness:
          files: ["${base-path}/freshness/**", "!$test"] # the trackers are tested against a real index
          list-mode: lax
          allow: [freshet/freshness, freshet/crawl, freshet/internal/]
          deny:
            - { pkg: freshet/, desc: "of the stages, freshness imports only crawl" }
        transparency:
          files: ["${base-path}/transparency/**"]
          list-mode: lax
          allow: [freshet/transparency, freshet/internal/]
          deny:
            - { pkg: freshet/, desc: transparency imports no other stage }
        store:
          files:
            - "${base-path}/index/**"
            - "${base-path}/serve/*.go"
            - "${base-path}/transparency/**"
            - "${base-path}/web/**"
          deny:
            - { pkg: freshet/internal/store, desc: this stage never opens the store }
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [freshet]
