// Spends its time in two functions that V8 compiles. usage: node generated.js
function innerLoop(count) {
  let sum = 0;
  for (let i = 0; i < count; i++) sum = (sum * 31 + i) % 1000003;
  return sum;
}

function outerLoop() {
  let sum = 0;
  for (let round = 0; round < 300; round++) sum += innerLoop(100000);
  return sum;
}

process.exitCode = outerLoop() < 0 ? 1 : 0;
