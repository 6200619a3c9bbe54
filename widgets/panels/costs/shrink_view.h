#pragma once

#include <QWidget>

class QLabel;
class QPushButton;

namespace moduscope {

class Banner;
class Shrinker;

/// Asks for a budget, and shows the recipe that the search has found for it.
class ShrinkView : public QWidget {
    Q_OBJECT
public:
    explicit ShrinkView(Shrinker& shrinker);

private:
    void refresh();

    Shrinker& m_shrinker;
    QPushButton* m_start;
    QPushButton* m_apply;
    Banner* m_banner;
    QLabel* m_finding;
};

} // namespace moduscope
