version: "2"

run:
  build-tags: [bench, dist]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - misspell
    - nolintlint
    - rowserrcheck
    - unconvert
    - usestdlibvars
  exclusions:
    presets: [std-error-handling]
    rules:
      # Packages named *test only serve tests, which may import anything.
      - path: '[a-z]test/'
        linters: [depguard]
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      # Imports point one way. Each rule lists the packages of this module that its files may import.
      rules:
        operator:
          list-mode: lax
          files:
            - "**/internal/operator/**"
            - "**/internal/migrate/**"
            - "!$test"
          deny: &module
            - pkg: github.com/loam-iac/loam/
              desc: see the import rules in CONTRIBUTING.md
          allow:
            - github.com/loam-iac/loam/internal/check$
            - github.com/loam-iac/loam/api
            - github.com/loam-iac/loam/internal/operator
            - github.com/loam-iac/loam/internal/migrate
            - github.com/loam-iac/loam/internal/tfeclient
            - github.com/loam-iac/loam/internal/hclvalue
            - github.com/loam-iac/loam/internal/yamlhint
            - github.com/loam-iac/loam/internal/loamapi
            - github.com/loam-iac/loam/internal/version
        api:
          list-mode: lax
          files:
            - "**/api/**"
            - "!$test"
          deny: *module
          allow:
            - github.com/loam-iac/loam/api
            - github.com/loam-iac/loam/internal/loamapi
            - github.com/loam-iac/loam/internal/version
        server:
          list-mode: lax
          files:
            - "**/internal/server/**"
            - "!$test"
          deny: *module
          allow:
            - github.com/loam-iac/loam/internal/format/tffile
            - github.com/loam-iac/loam/internal/check$
            - github.com/loam-iac/loam/internal/server
            - github.com/loam-iac/loam/internal/control
            - github.com/loam-iac/loam/internal/agentproto
            - github.com/loam-iac/loam/internal/stack/work
            - github.com/loam-iac/loam/internal/outbound
            - github.com/loam-iac/loam/internal/store
            - github.com/loam-iac/loam/internal/model
            - github.com/loam-iac/loam/internal/loamapi
            - github.com/loam-iac/loam/internal/version
        doors:
          list-mode: lax
          files:
            - "**/internal/server/*/**"
            - "!$test"
          deny:
            - pkg: github.com/loam-iac/loam/internal/store
              desc: a route reaches the store through control, which authorises it
        outbound:
          list-mode: lax
          files:
            - "**/internal/outbound/**"
            - "!$test"
          deny: *module
          allow:
            - github.com/loam-iac/loam/internal/model
            - github.com/loam-iac/loam/internal/loamapi
            - github.com/loam-iac/loam/internal/version
        control:
          list-mode: lax
          files:
            - "**/internal/control/**"
            - "!$test"
          deny: *module
          allow:
            - github.com/loam-iac/loam/internal/format/tffile
            - github.com/loam-iac/loam/internal/check$
            - github.com/loam-iac/loam/internal/control
            - github.com/loam-iac/loam/internal/store
            - github.com/loam-iac/loam/internal/identity
            - github.com/loam-iac/loam/internal/workload
            - github.com/loam-iac/loam/internal/hclvalue
            - github.com/loam-iac/loam/internal/archive
            - github.com/loam-iac/loam/internal/outbound
            - github.com/loam-iac/loam/internal/model
            - github.com/loam-iac/loam/internal/stack/config
            - github.com/loam-iac/loam/internal/stack/plan
            - github.com/loam-iac/loam/internal/stack/synth
            - github.com/loam-iac/loam/internal/stack/work
            - github.com/loam-iac/loam/internal/loamapi
            - github.com/loam-iac/loam/internal/version
        store:
          list-mode: lax
          files:
            - "**/internal/store/**"
            - "!$test"
          deny: *module
          allow:
            - github.com/loam-iac/loam/internal/check$
            - github.com/loam-iac/loam/internal/store
            - github.com/loam-iac/loam/internal/model
            - github.com/loam-iac/loam/internal/loamapi
            - github.com/loam-iac/loam/internal/version
        agent:
          list-mode: lax
          files:
            - "**/internal/agent/**"
            - "!$test"
          deny: *module
          allow:
            - github.com/loam-iac/loam/internal/format/tffile
            - github.com/loam-iac/loam/internal/check$
            - github.com/loam-iac/loam/internal/agent/
            - github.com/loam-iac/loam/internal/workload
            - github.com/loam-iac/loam/internal/agentproto
            - github.com/loam-iac/loam/internal/runner
            - github.com/loam-iac/loam/internal/stack
            - github.com/loam-iac/loam/internal/loamapi
            - github.com/loam-iac/loam/internal/version
        stack:
          list-mode: lax
          files:
            - "**/internal/stack/**"
            - "!$test"
          deny: *module
          allow:
            - github.com/loam-iac/loam/internal/format/tffile
            - github.com/loam-iac/loam/internal/check$
            - github.com/loam-iac/loam/internal/stack
            - github.com/loam-iac/loam/internal/runner
            - github.com/loam-iac/loam/internal/localstate
            - github.com/loam-iac/loam/internal/hclvalue
            - github.com/loam-iac/loam/internal/archive
            - github.com/loam-iac/loam/internal/model
            - github.com/loam-iac/loam/internal/loamapi
            - github.com/loam-iac/loam/internal/version
        runner:
          list-mode: lax
          files:
            - "**/internal/runner/**"
            - "!$test"
          deny: *module
          allow:
            - github.com/loam-iac/loam/internal/format/tffile
            - github.com/loam-iac/loam/internal/runner
            - github.com/loam-iac/loam/internal/check
            - github.com/loam-iac/loam/internal/engine
            - github.com/loam-iac/loam/internal/tools
            - github.com/loam-iac/loam/internal/archive
            - github.com/loam-iac/loam/internal/hclvalue
            - github.com/loam-iac/loam/internal/loamapi
            - github.com/loam-iac/loam/internal/version
        check:
          list-mode: lax
          files:
            - "**/internal/check/**"
            - "!$test"
          deny: *module
          allow:
            - github.com/loam-iac/loam/internal/check
            - github.com/loam-iac/loam/internal/archive
            - github.com/loam-iac/loam/internal/hclvalue
        module:
          list-mode: lax
          files:
            - "**/internal/module/**"
            - "!**/internal/operator/**"
            - "!$test"
          deny: *module
          allow:
            - github.com/loam-iac/loam/internal/format/tffile
            - github.com/loam-iac/loam/internal/localstate
            - github.com/loam-iac/loam/internal/source
            - github.com/loam-iac/loam/internal/hclvalue
            - github.com/loam-iac/loam/internal/yamlhint
            - github.com/loam-iac/loam/internal/tools
            - github.com/loam-iac/loam/internal/runner
            - github.com/loam-iac/loam/internal/check
            - github.com/loam-iac/loam/internal/stack/config
            - github.com/loam-iac/loam/internal/model
        local:
          list-mode: lax
          files:
            - "**/internal/localstate/**"
            - "**/internal/source/**"
            - "!$test"
          deny: *module
          allow:
            - github.com/loam-iac/loam/internal/format/tffile
            - github.com/loam-iac/loam/internal/runner
            - github.com/loam-iac/loam/internal/archive
            - github.com/loam-iac/loam/internal/model
        devenv:
          list-mode: lax
          files:
            - "**/internal/devenv/**"
            - "!$test"
          deny: *module
          allow:
            - github.com/loam-iac/loam/api
            - github.com/loam-iac/loam/examples
            - github.com/loam-iac/loam/internal/devenv
            - github.com/loam-iac/loam/internal/tools
            - github.com/loam-iac/loam/internal/engine
            - github.com/loam-iac/loam/internal/loamapi
            - github.com/loam-iac/loam/internal/version
        engine:
          list-mode: lax
          files:
            - "**/internal/engine/**"
            - "**/internal/tools/**"
            - "!$test"
          deny: *module
          allow:
            - github.com/loam-iac/loam/internal/tools
            - github.com/loam-iac/loam/internal/archive
            - github.com/loam-iac/loam/internal/version
        leaves:
          list-mode: lax
          files:
            - "**/internal/agentproto/**"
            - "**/internal/archive/**"
            - "**/internal/hclvalue/**"
            - "**/internal/identity/**"
            - "**/internal/loamapi/**"
            - "**/internal/model/**"
            - "**/internal/tfeclient/**"
            - "**/internal/version/**"
            - "**/internal/workload/**"
            - "**/internal/yamlhint/**"
            - "!$test"
          deny: *module
          allow:
            - github.com/loam-iac/loam/internal/format/tffile
            - github.com/loam-iac/loam/internal/check$
            - github.com/loam-iac/loam/internal/loamapi
            - github.com/loam-iac/loam/internal/stack/work
            - github.com/loam-iac/loam/internal/workload
            - github.com/loam-iac/loam/internal/version

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/loam-iac/loam]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
