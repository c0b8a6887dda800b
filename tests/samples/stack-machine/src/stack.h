#ifndef STACK_H
#define STACK_H

#include <stdexcept>

template <typename T>
class Stack
{
public:
    explicit Stack(int capacity) : m_items(new T[capacity]), m_capacity(capacity) {}
    Stack(const Stack &) = delete;
    ~Stack() { delete[] m_items; }

    void push(T item)
    {
        if (m_size == m_capacity)
            throw std::length_error("stack is full");
        m_items[m_size++] = item;
    }

    T pop() { return m_items[--m_size]; }
    int size() const { return m_size; }

private:
    T *m_items;
    int m_capacity;
    int m_size = 0;
};

#endif
