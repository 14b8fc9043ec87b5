hq:
  target: test
  outputs:
    test:
      type: hive
      host: 127.0.0.1
      port: "{{ env_var('HQ_PORT') | as_number }}"
      schema: shop
      auth_type: ldap
      user: ann
      password: "{{ env_var('HQ_PASSWORD') }}"
      use_http_transport: true
      http_path: cliservice
      use_ssl: false
      threads: 2
