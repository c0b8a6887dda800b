#include <cstdio>
#include <cstring>

namespace canvas {

struct Shape {
  explicit Shape(int side) : side(side) {}
  int Area() const { return side * side; }
  int side;
};

class Layer {
 public:
  ~Layer() {
    while (count_ > 0) delete shapes_[--count_];
  }
  bool Add(int side) {
    if (count_ == kMaxShapes) return false;
    shapes_[count_++] = new Shape(side);
    return true;
  }
  Shape* Top() const { return count_ > 0 ? shapes_[count_ - 1] : nullptr; }

 private:
  static constexpr int kMaxShapes = 8;
  Shape* shapes_[kMaxShapes] = {};
  int count_ = 0;
};

class Scene {
 public:
  ~Scene() { delete layer_; }
  bool Add(int side) { return layer_->Add(side); }
  void Select() { selected_ = layer_->Top(); }

  void Clear() {
    delete layer_;
    layer_ = new Layer;
  }

  void Describe() const {
    if (selected_ == nullptr) {
      std::puts("nothing selected");
      return;
    }
    std::printf("area %d\n", selected_->Area());
  }

 private:
  Layer* layer_ = new Layer;
  Shape* selected_ = nullptr;
};

}  // namespace canvas

int main(int argc, char** argv) {
  std::FILE* in = argc == 2 ? std::fopen(argv[1], "r") : nullptr;
  if (in == nullptr) return 2;
  canvas::Scene scene;
  char line[64];
  int side;
  while (std::fgets(line, sizeof line, in)) {
    if (std::sscanf(line, "square %4d", &side) == 1 && !scene.Add(side)) std::puts("layer is full");
    if (std::strcmp(line, "select\n") == 0) scene.Select();
    if (std::strcmp(line, "clear\n") == 0) scene.Clear();
    if (std::strcmp(line, "describe\n") == 0) scene.Describe();
  }
  return std::fclose(in);
}
