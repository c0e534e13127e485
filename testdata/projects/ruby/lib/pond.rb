module Pond
  def self.legs(ducks) = 2 * ducks
end
