#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "stack.h"

class Machine
{
public:
    void execute(const char *word);

private:
    void need(int operands) const
    {
        if (m_stack.size() < operands)
            throw std::length_error("too few operands");
    }

    Stack<unsigned> m_stack{16};
};

void Machine::execute(const char *word)
{
    if (!std::strcmp(word, "add")) {
        need(2);
        m_stack.push(m_stack.pop() + m_stack.pop());
    } else if (!std::strcmp(word, "swap")) {
        need(1);
        unsigned top = m_stack.pop();
        unsigned below = m_stack.pop();
        m_stack.push(top);
        m_stack.push(below);
    } else if (!std::strcmp(word, "print")) {
        need(1);
        std::printf("%u\n", m_stack.pop());
    } else {
        m_stack.push(std::strtoul(word, nullptr, 10));
    }
}

int main()
{
    Machine machine;
    char word[32];
    try {
        while (std::scanf("%31s", word) == 1)
            machine.execute(word);
    } catch (const std::length_error &error) {
        std::puts(error.what());
        return 1;
    }
}
