# All that the arm keeps clear of now. The controller publishes it, latched.
string[] names
string[] descriptions   # for each, its keys as in a cell file, in JSON and in the base frame
