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
     "T": 80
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
