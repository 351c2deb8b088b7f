{
 "command": "./trial {T} ok={T} used={T}",
 "cases": [
  {
   "name": "small"
  },
  {
   "name": "large"
  }
 ],
 "space": {
  "vars": {
   "T": [
    100,
    70,
    90,
    13
   ]
  }
 },
 "assert": "ok > 20",
 "trials": {
  "max": 5
 },
 "metrics": {
  "t": {
   "unit": "ms"
  },
  "ok": {
   "role": "info"
  },
  "used": {
   "role": "info"
  }
 },
 "effective": [
  "used"
 ],
 "confirm": "whole.yaml"
}
