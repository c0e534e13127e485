exports.legs = (ducks) => 2 * ducks;
