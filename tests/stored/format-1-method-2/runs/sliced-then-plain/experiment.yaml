{
 "command": "sleep 0.0{K}",
 "factors": {
  "K": [
   1,
   3
  ]
 },
 "trials": 6,
 "sliced": true
}
