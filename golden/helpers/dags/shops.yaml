north: [orders, refunds]
south: [orders]
