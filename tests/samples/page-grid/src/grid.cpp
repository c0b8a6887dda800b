#include "grid.hpp"

namespace sheet {

void Grid::set(const std::string& key, int value) {
    if (value < 0 || value > 500)
        throw LayoutError(key + " is out of range");
    if (key == "rows") {
        if (value == 0)
            throw LayoutError("a page needs a row");
        rows_ = value;
    } else if (key == "columns") {
        columns_ = value;
    } else if (key == "labels") {
        labels_ = value;
    } else {
        throw LayoutError("unknown key " + key);
    }
}

void Grid::configure(std::istream& in) {
    std::string key;
    int value;
    while (in >> key >> value)
        set(key, value);
}

std::string Grid::position(int label) const {
    const int page = label / perPage();
    const int cell = label - page * perPage();
    return std::to_string(page + 1) + ":" + std::to_string(cell / columns_) + "," + std::to_string(cell % columns_);
}

}  // namespace sheet
