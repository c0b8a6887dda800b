machine: machine.cpp stack.h
	$(CXX) $(CXXFLAGS) -Wall -Werror -o $@ machine.cpp $(LDFLAGS)
