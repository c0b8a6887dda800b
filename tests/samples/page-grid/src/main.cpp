#include <fstream>
#include <iostream>

#include "grid.hpp"

int main(int argc, char** argv) {
    if (argc != 2)
        return 2;
    try {
        std::ifstream in(argv[1]);
        sheet::Grid grid;
        grid.configure(in);
        for (int label = 0; label < grid.labels(); ++label)
            std::cout << grid.position(label) << '\n';
    } catch (const sheet::LayoutError& error) {
        std::cout << "error: " << error.what() << '\n';
        return 1;
    }
}
