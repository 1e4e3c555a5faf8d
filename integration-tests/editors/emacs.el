;;; Run with `emacs --batch --load emacs.el INIT FILE LINE START'.  -*- lexical-binding: t -*-
;; Sets a breakpoint, evaluates START, and prints where the program stops and its `subtotal'.

(defun wait-for (predicate)
  (while (not (funcall predicate))
    (accept-process-output nil 1)))

(pcase-let ((`(,init ,file ,line ,start) command-line-args-left))
  (package-initialize)
  (load init)
  (find-file file)
  (forward-line (1- (string-to-number line)))
  (dap-breakpoint-add)
  (eval (read start)))

(wait-for (lambda () (and (dap--cur-session) (dap--debug-session-active-frame (dap--cur-session)))))

(let* ((session (dap--cur-session))
       (frame (dap--debug-session-active-frame session))
       (subtotal (dap-request session "evaluate" :expression "subtotal" :frameId (gethash "id" frame))))
  (message "Stopped in %s at line %d, with subtotal %s"
           (gethash "name" frame) (gethash "line" frame) (gethash "result" subtotal))
  (dap-continue session (dap--debug-session-thread-id session))
  (wait-for (lambda () (not (dap--session-running session)))))

(kill-emacs 0)
