# The manual as a site: `pip install ".[docs]"`, then `mkdocs serve`. docs/hooks.py makes the navigation.
site_name: recloop
site_description: An agent-based simulator of the loop between people and recommender systems
site_dir: build/site
use_directory_urls: false
strict: true
hooks: [docs/hooks.py]
watch: [examples, CHANGELOG.md]
exclude_docs: |
  /*.py
  __pycache__/
not_in_nav: |
  *.py.md
  *.toml.md

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false  # the default fonts come from another host
  icon: { logo: material/sync }
  features: [navigation.sections, navigation.footer, content.code.copy, search.highlight]
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default, primary: blue grey }
    - { media: "(prefers-color-scheme: dark)", scheme: slate, primary: blue grey }
extra_css: [site.css]

markdown_extensions:
  - tables
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3
      # The anchors that repository hosts make, so that one link serves in both places.
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } }

plugins:
  - search:
      separator: '[\s\-,:!=\[\]()"`/]+|\.(?!\d)'  # `epsilon` finds `recommender.epsilon`
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_style: google
            docstring_section_style: list  # a table is too wide for a phone
            docstring_options: { warn_missing_types: false }
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_attribute_values: false
            separate_signature: true
            merge_init_into_class: true
            members_order: source
            filters:  # a member is listed if it has a docstring, unless only recloop itself calls it
              - "!^_"
              - "!^(family|named|described|take_over|as_table|tables|find|kinds|built_in_kind)$"
              - "!^(leap|fused|reschedule|keep_time_with|shift_clock|only_steps|(de)?register_agent|ComingAndGoing)$"
              - "!^(chance_of_one|relevance_in_place_of|attention_to|chances_in_first_slot|voice|next_opinions|tie_keys)$"
              - "!^(advance|require_sound|check|open|follow|of|bins_of|as_process|private)$"
            line_length: 80
