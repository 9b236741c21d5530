target: leoflow-1.0
staging: {enabled: true}
alerts:
  on_failure: [{type: pager, conn: oncall}]
