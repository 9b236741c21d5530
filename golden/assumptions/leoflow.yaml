dependencies: [acme]
