#pragma once

#include <istream>
#include <stdexcept>
#include <string>

namespace sheet {

struct LayoutError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

class Grid {
public:
    void configure(std::istream& in);
    std::string position(int label) const;
    int labels() const { return labels_; }

private:
    void set(const std::string& key, int value);
    int perPage() const { return rows_ * columns_; }

    int rows_ = 1;
    int columns_ = 1;
    int labels_ = 0;
};

}  // namespace sheet
