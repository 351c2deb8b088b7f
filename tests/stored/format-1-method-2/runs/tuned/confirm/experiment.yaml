{
 "command": "./trial $(({T} + 100))",
 "factors": {
  "own": {
   "a": {},
   "b": {
    "env": {
     "OWN": 1
    }
   }
  }
 },
 "metrics": {
  "t": {
   "unit": "ms"
  }
 },
 "trials": {
  "max": 8
 },
 "shell": true,
 "vars": {
  "T": 100
 }
}
