// Only require() is both lazy and synchronous, and commands that keep no log should not pay for loading pino.
module.exports = () => require('pino');
