require "pond"

raise "got #{Pond.legs(3)}, want 6" unless Pond.legs(3) == 6
