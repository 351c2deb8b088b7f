{
 "command": "./trial {T}",
 "factors": {
  "x": {
   "a": {
    "vars": {
     "T": 100
    }
   },
   "b": {
    "vars": {
     "T": 60
    }
   }
  }
 },
 "metrics": {
  "t": {
   "unit": "ms"
  }
 },
 "trials": 4
}
