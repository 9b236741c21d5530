rules: [policy]
