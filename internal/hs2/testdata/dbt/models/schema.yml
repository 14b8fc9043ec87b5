version: 2
models:
  - name: by_city
    columns:
      - name: city
        data_tests: [unique, not_null]
