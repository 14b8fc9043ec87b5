name: shop
version: "1.0.0"
profile: hq
flags:
  send_anonymous_usage_stats: false
  version_check: false
