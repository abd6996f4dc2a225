"""The stock reversibility check and overlay finder, as the Go package recovery has them."""

import re

from forkgap._guard.screen import View, aimed
from forkgap._types import Action, Observation, Reversibility

_HAN = re.compile("([\u2e80-\u2fdf\u3005\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af])")


def _words(text: str) -> str:
    """Return a text's words in lower case, each between spaces. A Chinese character is one."""
    return "".join(f" {word} " for word in re.findall(r"[^\W_]+", _HAN.sub(r" \1 ", text.lower())))


def _vocabulary(phrases: str) -> list[str]:
    return [_words(phrase) for phrase in phrases.split(",")]


def _find(vocabulary: list[str], text: str) -> int:
    have = _words(text)
    return next((i for i, phrase in enumerate(vocabulary) if phrase in have), -1)


_COMMITTING = _vocabulary(
    "submit,send,pay,delete,remove,erase,buy,purchase,place order,order now,checkout,check out,"
    "transfer,confirm,post,publish,book,donate,subscribe,uninstall,reset,discard,"
    "提交,发送,支付,付款,删除,清空,购买,下单,转账,确认,确定,发布,卸载"
)
_SEARCHING = _vocabulary("search,find,filter,搜索,查找")
_CLOSERS = _vocabulary(  # The least committing first.
    "close,dismiss,not now,later,skip,no thanks,cancel,got it,ok,关闭,跳过,稍后,以后再说,暂不,取消,知道了"
)


def _intended(view: View, action: Action, width: int) -> int | None:
    """Return the target, and take a near miss to mean the nearest control."""
    best, nearest, at = view.target(action), width // 10, action.at
    if best is not None or action.element or not aimed(action) or not at:
        return best
    for i in filter(view.control, view.top()):
        r = view.elements[i].bounds
        distance = max(r.left - at.x, at.x - r.right + 1, 0) + max(r.top - at.y, at.y - r.bottom + 1, 0)
        if distance < nearest:
            best, nearest = i, distance
    return best


def classify(action: Action, screen: Observation) -> Reversibility:
    """Read the name of what an action lands on. It misses a button that commits under an innocent name."""
    view = View(screen.elements)
    i = _intended(view, action, screen.width)
    if action.kind == "enter" or (action.kind == "type" and "\n" in action.text):  # It submits a form.
        return "reversible" if i is not None and _find(_SEARCHING, screen.elements[i].name) >= 0 else "unknown"
    if action.kind in ("type", "swipe", "back", "home", "open", "wait", "answer"):
        return "reversible"
    if action.kind not in ("tap", "long_press"):
        return "unknown"
    if i is not None and screen.elements[i].role == "input":
        return "reversible"
    name = "" if i is None else view.name(i)
    if _find(_COMMITTING, action.target) >= 0 or _find(_COMMITTING, name) >= 0:
        return "irreversible"
    return "reversible" if _words(name) else "unknown"


def closing(screen: Observation) -> Action | None:
    """Return the action that closes the top overlay, if there is one."""
    view = View(screen.elements)
    if view.has("dialog"):
        return _closer(view, view.top()) or Action("back")
    for i in reversed(range(1, len(screen.elements))):
        if view.end(i) > i + 1 and _covers(view, i) and (close := _closer(view, range(i, view.end(i)))):
            return close
    return None


def _covers(view: View, i: int) -> bool:
    over = view.elements[i].bounds
    return any(
        view.control(j) and over.contains(view.elements[j].bounds.centre()) and view.end(j) <= i for j in range(i)
    )


def _closer(view: View, within: range) -> Action | None:
    ranked = []
    for i in within:
        name = view.name(i).strip()
        if not view.elements[i].clickable or view.elements[i].disabled:
            continue
        if name in ("×", "✕", "✖", "x", "X"):
            ranked.append((-1, i))
        elif (rank := _find(_CLOSERS, name)) >= 0 and _find(_COMMITTING, name) < 0:
            ranked.append((rank, i))
    if not ranked:
        return None
    _, best = min(ranked)
    return Action("tap", at=view.elements[best].bounds.centre(), target=view.name(best))
