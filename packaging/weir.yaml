# The configuration of weir.service. /usr/share/doc/weir/docs/configuration.md lists every key, and
# `weir init SAMPLE...` drafts feeds from your files. Values such as ${ALERT_URL} come from
# /etc/weir/environment. After an edit: systemctl reload weir
state: /var/lib/weir/state
mode: observe # Alert on what would have been held. Change it to enforce once you trust the alerts.

feeds: {}
#  orders:
#    source: {directory: /srv/incoming/orders}

products: {}
#  revenue:
#    inputs: {orders: [amount, ts]}
#    sink: {directory: /var/lib/weir/out/revenue}
